#include "core/job/path.h"

#include "core/config/toolchain.h"

#include <limits.h>
#include <stdio.h>

int path_resolve(struct bytes given, char path[SANDBOX_PATH_SIZE], struct error *err)
{
	if (!given.size)
		return error_set(err, 0, "the path is empty");
	if (memchr(given.data, '\0', given.size))
		return error_set(err, 0, "the path contains a NUL character");
	size_t size = (size_t)snprintf(path, SANDBOX_PATH_SIZE, "%s", given.data[0] == '/' ? "" : SANDBOX_WORK_DIR);

	for (const char *at = given.data, *end = at + given.size; at < end;) {
		const char *slash = memchr(at, '/', (size_t)(end - at));
		struct bytes name = {at, (size_t)((slash ? slash : end) - at)};

		at = slash ? slash + 1 : end;
		if (bytes_equal(name, bytes_of(".."))) {
			while (size && path[--size] != '/')
				;
		} else if (name.size > NAME_MAX || size + name.size + 2 > SANDBOX_PATH_SIZE) {
			return error_set(err, 0, "the path is too long");
		} else if (name.size && !bytes_equal(name, bytes_of("."))) {
			path[size++] = '/';
			memcpy(path + size, name.data, name.size);
			size += name.size;
		}
	}
	if (!size)
		path[size++] = '/';
	path[size] = '\0';
	return 0;
}

bool path_is_beneath(const char *path, struct bytes directory)
{
	return strncmp(path, directory.data, directory.size) == 0 && path[directory.size] == '/';
}

int path_check_writable(const struct config *config, const char *path, struct error *err)
{
	char all[sizeof config->writable_dirs + 32];
	struct bytes directory;

	snprintf(all, sizeof all, SANDBOX_WRITABLE_DIRS " %s", config->writable_dirs);
	for (struct bytes rest = bytes_of(all); bytes_next_word(&rest, &directory);)
		if (path_is_beneath(path, directory))
			return 0;
	return error_set(err, 0, "a file must be beneath one of the sandbox's writable directories: %s", all);
}
