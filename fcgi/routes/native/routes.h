/* Proctor's own routes: running, sessions, judging, episodes and the state of the service. */
#pragma once

#include "fcgi/http/reply.h"

extern const struct route native_routes[];

void route_execute(struct request *request);
void route_execute_batch(struct request *request);
void route_execute_stream(struct request *request);
void route_open_session(struct request *request);
void route_sessions(struct request *request);
void route_session_execute(struct request *request);
void route_session_install(struct request *request);
void route_put_session_file(struct request *request);
void route_session_file(struct request *request);
void route_delete_session_file(struct request *request);
void route_session_files(struct request *request);
void route_fork_session(struct request *request);
void route_session(struct request *request);
void route_end_session(struct request *request);
void route_judge(struct request *request);
void route_result(struct request *request);
void route_cancel(struct request *request);
void route_reward(struct request *request);
void route_languages(struct request *request);
void route_health(struct request *request);
void route_metrics(struct request *request);
void route_openapi(struct request *request);
void route_put_challenge(struct request *request);
void route_challenge(struct request *request);
void route_challenge_definition(struct request *request);
void route_delete_challenge(struct request *request);
void route_challenges(struct request *request);
void route_put_environment(struct request *request);
void route_environment(struct request *request);
void route_delete_environment(struct request *request);
void route_environments(struct request *request);
void route_start_episode(struct request *request);
void route_price_episode(struct request *request);
void route_episodes(struct request *request);
void route_episode(struct request *request);
void route_cancel_episode(struct request *request);
void route_datasets(struct request *request);
void route_audit(struct request *request);
void route_import(struct request *request);
void route_delete_dataset(struct request *request);
void route_dataset(struct request *request);
void route_problems(struct request *request);
void route_put_problem(struct request *request);
void route_problem(struct request *request);
void route_delete_problem(struct request *request);
