#pragma once

#include "fcgi/http/request.h"

extern const struct route replay_routes[];
