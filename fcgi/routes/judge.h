/* The judge, run as a request's execution. */
#pragma once

#include "datasets/judge/judge.h"
#include "fcgi/routes/execution.h"

struct runner execution_runner(struct execution *execution);
