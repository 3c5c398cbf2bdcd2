# Turns conf/proctor.conf into proctor.conf(5). There, a comment explains the keys that follow it.
function roff(text) {
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	while (sub(/`/, "\\fB", text))
		sub(/`/, "\\fR", text)
	return "\\&" text
}

function end_block() {
	if (comment != "")
		printf "%s%s", keys ? "" : ".PP\n", comment
	comment = ""
	keys = 0
}

BEGIN {
	print ".TH PROCTOR.CONF 5 \"\" \"Proctor " version "\""
	print ".SH NAME\nproctor.conf \\- Proctor's configuration\n.SH DESCRIPTION"
}
/^## / { print ".SH " toupper(substr($0, 4)) }
/^# / { comment = comment roff(substr($0, 3)) "\n" }
/^#[a-z]/ { print (keys++ ? ".TQ" : ".TP") "\n\\fB" roff(substr($1, 2)) "\\fR" roff(substr($0, length($1) + 1)) }
/^$/ { end_block() }
END {
	end_block()
	print ".SH SEE ALSO\n.BR proctor (1)"
}
