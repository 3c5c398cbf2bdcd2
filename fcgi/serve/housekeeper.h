/* The background work: closing the records of dead workers, confirming cleanup, and preparing languages. */
#pragma once

#include "core/config/config.h"

int housekeeper_main(const struct config *config);
