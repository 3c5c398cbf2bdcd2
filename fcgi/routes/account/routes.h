/* An account's keys, settings, records and bill, and an admin's routes for all accounts. */
#pragma once

#include "fcgi/http/reply.h"

extern const struct route account_routes[];

void route_executions(struct request *request);
void route_summary(struct request *request);
void route_execution(struct request *request);
void route_delete_output(struct request *request);
void route_delete_all_output(struct request *request);
void route_settings(struct request *request);
void route_patch_settings(struct request *request);
void route_usage(struct request *request);
void route_billing(struct request *request);
void route_account(struct request *request);
void route_keys(struct request *request);
void route_create_key(struct request *request);
void route_revoke_key(struct request *request);
void route_callback_secret(struct request *request);
void route_rotate_callback_secret(struct request *request);
void route_limits(struct request *request);

void route_accounts(struct request *request);
void route_create_account(struct request *request);
void route_named_account(struct request *request);
void route_patch_account(struct request *request);
void route_credit(struct request *request);
void route_for_account(struct request *request);
void route_changes(struct request *request);
void route_load(struct request *request);
void route_service_usage(struct request *request);
