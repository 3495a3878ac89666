# The answers come from perch itself; its src/cli/completion.h describes them.

function __perch_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l answer ($words[1] __complete $words[2..] "$word" 2>/dev/null)

    switch "$answer[1]"
        case files
            # fish completes files for a command that it does not know.
            complete --do-complete "__perch_files $word"
        case folders
            complete --do-complete "__perch_files $word" | string match --entire --regex '/$'
        case 'program *'
            set -l first (math (string split ' ' $answer[1])[2] + 2)
            complete --do-complete (string join -- ' ' (string escape -- $words[$first..]) "$word")
        case words
            string join \n -- $answer[2..]
    end
end

complete --command perch --no-files --arguments '(__perch_complete)'
