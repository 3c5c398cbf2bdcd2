/* Sandbox Fusion's protocol, which verl speaks. */
#pragma once

#include "fcgi/execution/operation.h"
#include "fcgi/http/reply.h"

extern const struct route fusion_routes[];

operation run_code_perform, run_jupyter_perform, submit_perform;

void route_list_datasets(struct request *request);
void route_list_ids(struct request *request);
void route_get_prompts(struct request *request);
void route_get_prompt_by_id(struct request *request);
void route_get_metrics(struct request *request);
void route_get_metrics_function(struct request *request);
