#compdef perch
# The answers come from perch itself; its src/cli/completion.h describes them.

local -a answer
answer=("${(@f)$(${(Q)~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")

case $answer[1] in
files | folders)
	compset -P 1 '--*='
	if [[ $answer[1] == folders ]]; then _files -/; else _files; fi
	;;
program*)
	local before=$((${answer[1]#program } + 1))
	shift $before words
	((CURRENT -= before))
	_normal
	;;
words)
	shift answer
	answer=(${${${answer//:/\\:}%$'\t'}/$'\t'/:})
	_describe perch answer
	;;
esac
