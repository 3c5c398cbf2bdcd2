/* The isolation tiers by name, and whether each can be had. */
#pragma once

#include "core/job/claim.h"

const char *isolation_name(enum isolation isolation);
enum isolation isolation_parse(const char *name); /* ISOLATION_COUNT for no such tier, and nothing runs in that */

/* CLAIM_GRANTED once a trial sandbox of the tier has run. The answer is remembered, so asking is cheap. The default
 * tier's trial is the spawner's, which a claim or service_status() reports. */
enum claim_status isolation_check(const struct config *config, enum isolation isolation, struct error *err);

/* A gVisor sandbox has failed, so the next check runs a new trial. */
void isolation_doubt(void);
