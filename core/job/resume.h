#pragma once

#include "core/job/claim.h"

/* Takes a lost claim up again with a restarted scheduler, however full its queue. */
int claim_resume(struct claim *claim, struct error *err);
