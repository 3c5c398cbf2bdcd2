function __proctor_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    $words[1] complete $words[2..] "$typed" 2>/dev/null | string match -r '.+'
    or __fish_complete_path "$typed"
end
complete -c proctor -f -a '(__proctor_complete)'
