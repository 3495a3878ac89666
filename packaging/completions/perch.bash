# Completion of perch for bash, with bash-completion. The answers come from perch itself; its
# src/cli/completion.h describes them.
# shellcheck shell=bash disable=SC2034 # bash-completion shares these variables

_perch() {
	local cur prev words cword answer line
	_init_completion -n =: || return
	mapfile -t answer < <("${1/#\~/$HOME}" __complete "${words[@]:1:cword-1}" "$cur" 2>/dev/null)

	case ${answer[0]-} in
	files | folders)
		cur=${cur#--*=}
		if [[ ${answer[0]} == folders ]]; then _filedir -d; else _filedir; fi
		;;
	program*)
		# COMP_WORDS is split at = and : as well, so it has more words before the program.
		local before offset=0
		printf -v before %s "${words[@]:0:${answer[0]#program }+1}"
		while [[ $before ]] && ((offset < COMP_CWORD)); do
			before=${before#"${COMP_WORDS[offset++]}"}
		done
		_command_offset "$offset"
		;;
	words)
		# readline replaces only what follows the last = or :.
		local kept=${cur%"${cur##*[=:]}"}
		for line in "${answer[@]:1}"; do
			line=${line%%$'\t'*}
			COMPREPLY+=("${line#"$kept"}")
		done
		;;
	esac
}

complete -F _perch perch
