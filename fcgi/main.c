#include "fcgi/cli/cli.h"
#include "fcgi/serve/anchor.h"
#include "fcgi/serve/role.h"

#include <fcntl.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int fd;

	/* With one of the first three closed, a socket would take its number, and then the log. */
	while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
		;
	if (fd < 0 || close(fd) < 0 || sodium_init() < 0)
		return 1;
	if (anchor_is_inherited())
		return anchor_resume(argv);
	return argc == 3 && strcmp(argv[1], ROLE_COMMAND) == 0 ? role_main(argv[2]) : cli_main(argc, argv);
}
