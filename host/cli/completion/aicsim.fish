# Completion of aicsim for fish. `aicsim __complete WORD...` knows what may come next: its first
# line is "none", "folders" or "files" with their extensions, and the others are WORD<tab>MEANING.

function __aicsim_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct | string unescape)
    set -l program (string replace -r '^~' -- $HOME $words[1])
    set -l lines ($program __complete $words[2..] "$word" 2>/dev/null)
    set -l kind (string split ' ' -- $lines[1])
    string join \n -- $lines[2..]

    contains -- "$kind[1]" files folders; or return
    set -l kept (string match -r -- '^.*=' "$word")
    set -l typed (string replace -r -- '^.*=' '' "$word" | string escape -n | string replace -r '^\\\\~' '~')
    # What fish would offer to a command that it does not know.
    for path in (complete -C "__aicsim_unknown $typed" | string replace -r '\t.*' '')
        if string match -q -- '*/' $path
            or begin
                test $kind[1] = files
                and test (count $kind) = 1 -o (contains -- (string replace -r '.*\.' '' -- $path) $kind[2..]; echo $status) = 0
            end
            echo "$kept$path"
        end
    end
end

complete -c aicsim -f -a '(__aicsim_complete)'
