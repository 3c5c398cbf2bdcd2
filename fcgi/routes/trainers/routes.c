#include "fcgi/routes/trainers/routes.h"

#define FLAGS (ROUTE_BODY | ROUTE_PATIENT | ROUTE_FOREIGN | ROUTE_RUNS)

const struct route trainer_routes[] = {
	{"POST", "reward/openrlhf", SCOPE_RUN, FLAGS, route_openrlhf},
	{"POST", "reward/slime", SCOPE_RUN, FLAGS, route_slime},
	{"POST", "test_program", SCOPE_RUN, FLAGS, route_test_program},
	{"POST", "test_program_stdio", SCOPE_RUN, FLAGS, route_test_whole_program},
	{"POST", "test_program_functional", SCOPE_RUN, FLAGS, route_test_whole_program},
	{0},
};
