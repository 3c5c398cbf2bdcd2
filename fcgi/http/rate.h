/* The plan's request rate. Work takes its turns from one bucket, and what manages an account or stops its work from
 * others, so that a busy key never keeps its owner from seeing or stopping it. */
#pragma once

#include "fcgi/http/request.h"

/* Whether the request is work, and not what manages or stops it. */
bool rate_is_for_work(const struct route *route);

/* Takes the request's turn, which is now unless the route is patient. These two refuse it if they return false. */
bool rate_take_turn(struct request *request, int64_t *turn_us);
bool rate_await_turn(struct request *request, int64_t turn_us);
/* In place of the first, for a request to a route of work that has turned out to stop some. */
bool rate_take_turn_to_stop(struct work *work);

/* After a request that is not work: takes further turns for the CPU time that it cost. */
void rate_charge_effort(const struct request *request, int64_t cpu_us);

struct rate_use {
	int64_t requests;   /* of the minute's, how many have not come back yet */
	int64_t full_in_us; /* until all have */
};

/* Of the bucket for work, under a plan that has a rate. */
struct rate_use rate_use_of(const struct work *work);
