# shellcheck shell=bash
_proctor() {
	local line=${COMP_LINE:0:COMP_POINT} words
	# Not COMP_WORDS, which also splits at "=" and ":".
	read -ra words <<<"$line"
	[[ $line == *' ' ]] && words+=('')
	mapfile -t COMPREPLY < <("${words[0]/#\~/$HOME}" complete "${words[@]:1}" 2>/dev/null)
	[[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
	return 0
}
complete -o default -F _proctor proctor
