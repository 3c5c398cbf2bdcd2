#compdef proctor
_proctor() {
	local -a found=(${(f)"$(${~words[1]} complete "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
	(( $#found )) || { _files; return }
	compadd -S '' -- ${(M)found:#*=}
	compadd -- ${found:#*=}
}
if [[ $funcstack[1] == _proctor ]]; then _proctor "$@"; else compdef _proctor proctor; fi
