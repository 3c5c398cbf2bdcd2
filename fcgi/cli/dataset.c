/* proctor dataset add, list and remove. */
#include "fcgi/cli/addition.h"
#include "fcgi/cli/client.h"
#include "fcgi/cli/dataset_sets.h"

const struct command dataset_commands[] = {
	{"dataset add",
	 "NAME",
	 "download humaneval or mbpp, or import files of problems\n"
	 "A download is checked against a pinned checksum. A path is JSON, JSON Lines or Parquet, a Kattis package, or "
	 "a "
	 "folder or an archive of those; all the paths make one dataset. It appears only once every row has been "
	 "checked, and the same command resumes an import that was interrupted. Columns that are not used are listed, "
	 "and a file is refused if one of them holds tests. All accounts see a set that has no owner.\n"
	 "  sudo proctor dataset add humaneval\n"
	 "  sudo proctor dataset add mine --from problems.jsonl\n"
	 "  proctor dataset add taco --from train-*.parquet --skip-bad --url URL --key KEY",
	 1,
	 -1,
	 {{"from", "PATH...", "the files or folders; - is standard input"},
	  {"type", "CLASS", "the dataset class, if neither the name nor the columns tell"},
	  {"mirror", "URL", "download from this directory instead of upstream's"},
	  {"ignore-columns", "A,B", "add the file even though the tests in these columns are not judged"},
	  {"rename-columns", "OLD:NEW,...", "read columns under other names; the column # is a row's position"},
	  {"environment", "NAME", "for SWE-bench's rows: each one's environment (default: {instance_id})"},
	  {"command", "COMMAND", "for SWE-bench's rows: what runs the tests, as in 'pytest {test_files}'"},
	  {"replace", NULL, "replace a set of the same name"},
	  {"skip-bad", NULL, "leave out the rows that are bad, and list them"},
	  {"account", "NAME", "the account that is to own it"},
	  {"url", "URL", "send the files to this server, for the key's account"},
	  {"key", "KEY", "a full key (default: $PROCTOR_KEY)"}},
	 addition_run},
	{"dataset list",
	 "",
	 "list the datasets that have rows\n"
	 "It also names those that can be downloaded.",
	 0,
	 0,
	 {DATASET_OWNER_FLAGS},
	 dataset_sets_list},
	{"dataset remove",
	 "NAME",
	 "remove a dataset\n"
	 "An interrupted import of that name goes too. The built-in `starter` cannot be removed.",
	 1,
	 1,
	 {DATASET_OWNER_FLAGS},
	 dataset_sets_remove},
	{0},
};
