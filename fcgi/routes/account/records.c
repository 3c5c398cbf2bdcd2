/* GET executions. */
#include "fcgi/http/page.h"
#include "fcgi/routes/account/record_view.h"
#include "fcgi/routes/account/routes.h"

void route_executions(struct request *request)
{
	auto_json json_object *list = json_object_new_array();
	struct page page;
	struct error err;

	if (!page_read(request, EXECUTION_ID_PREFIX, &page))
		return;
	if (work_stored(&request->work,
			execution_list(request->work.store, request->work.caller.account.id, page.cursor,
				       page.limit + 1, record_add_view, list, &err),
			&err))
		page_reply(request, &page, "executions", list);
}
