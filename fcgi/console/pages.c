#include "fcgi/console/pages.h"

#include "core/base/asset.h"
#include "core/base/scope.h"
#include "fcgi/http/reply.h"

#include <sodium.h>
#include <stdio.h>

#define PREFIX "/console/"
#define HTML "text/html; charset=utf-8"

/* Trusted Types with no policy make the browser refuse any string as markup, whichever script tries. */
#define POLICY                                                                                                         \
	"Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "           \
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "                            \
	"require-trusted-types-for 'script'; trusted-types 'none'\r\n"                                                 \
	"Referrer-Policy: same-origin\r\nCross-Origin-Opener-Policy: same-origin\r\n"

static const struct file {
	const char *path, *asset, *type;
} files[] = {
	{"/", "console/home.html", HTML},
	{PREFIX "console.js", "console/console.js", "text/javascript; charset=utf-8"},
	{PREFIX "console.css", "console/console.css", "text/css; charset=utf-8"},
	{PREFIX "icon.svg", "console/icon.svg", "image/svg+xml"},
	{PREFIX "licenses.txt", "console/licenses.txt", "text/plain; charset=utf-8"},
	/* Any other path: the script chooses the page. */
	{PREFIX, "console/index.html", HTML},
};

static bool accepts_gzip(const struct request *request)
{
	const char *gzip = strstr(request_param(request, "HTTP_ACCEPT_ENCODING"), "gzip");

	/* One with a weight may be a refusal, and the plain file is always right. */
	return gzip && (!gzip[4] || gzip[4] == ',');
}

static void serve(struct request *request)
{
	const struct file *file = files;
	bool gzip = accepts_gzip(request);
	unsigned char hash[crypto_generichash_BYTES_MIN];
	char name[64], tag[2 * sizeof hash + 1], headers[sizeof POLICY + 192];

	while (file < files + COUNT(files) - 1 && strcmp(file->path, request->path) != 0)
		file++;
	snprintf(name, sizeof name, "%s%s", file->asset, gzip ? ".gz" : "");
	struct bytes content = asset_get(name);

	/* Browsers ask again each time, so that an upgrade shows at once. */
	crypto_generichash(hash, sizeof hash, (const unsigned char *)content.data, content.size, NULL, 0);
	snprintf(headers, sizeof headers,
		 POLICY "Cache-Control: no-cache\r\nETag: \"%s\"\r\nVary: Accept-Encoding\r\n%s",
		 sodium_bin2hex(tag, sizeof tag, hash, sizeof hash), gzip ? "Content-Encoding: gzip\r\n" : "");
	if (strstr(request_param(request, "HTTP_IF_NONE_MATCH"), tag))
		reply_bytes(request, 304, file->type, headers, bytes_of(""));
	else
		reply_bytes(request, 200, file->type, headers, content);
}

const struct route *console_route(const char *path)
{
	static const struct route route = {"GET", "console", SCOPE_NONE, ROUTE_EMBEDDED, serve};

	return strcmp(path, "/") == 0 || strncmp(path, PREFIX, strlen(PREFIX)) == 0 ? &route : NULL;
}
