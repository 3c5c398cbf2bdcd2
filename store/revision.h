/* What a write may be held to: a revision, which is above 0, or one of these. */
#pragma once

#define REVISION_NONE 0   /* there is no such thing yet */
#define REVISION_ANY (-1) /* there is */
#define REVISION_UNASKED (-2)
