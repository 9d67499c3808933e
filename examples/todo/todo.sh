#!/bin/sh
# A to-do list in todo.txt, as a TUI that needs only sh, stty, dd and awk.

file=todo.txt
selected=1
message=
saved_mode=$(stty -g)
touch "$file"

draw() {
    awk -v selected="$selected" -v message="$message" '
        BEGIN { printf "\033[H\033[J\033[1mTo do\033[m\n\n" }
        {
            is_done = ($1 == "x")
            done_count += is_done
            box = is_done ? "\033[32m[x]\033[m" : "[ ]"
            printf "%s %s %s\n", NR == selected ? ">" : " ", box, substr($0, 3)
        }
        END {
            printf "\n%d of %d done. %s\n", done_count, NR, message
            printf "\033[2mj/k move   x toggle   a add   d delete   q quit\033[m\n"
        }' "$file"
}

# Runs an awk action on the selected line.
change() {
    awk -v selected="$selected" "NR == selected { $1 } { print }" "$file" > "$file.new" && mv "$file.new" "$file"
}

add() {
    stty "$saved_mode"
    printf '\033[?25hNew: '
    IFS= read -r text && [ -n "$text" ] && printf -- '- %s\n' "$text" >> "$file" && selected=$((count + 1))
    printf '\033[?25l'
    stty -icanon -echo min 1
}

trap 'printf "\033[?25h\033[?1049l"; stty "$saved_mode"' EXIT
trap 'exit 130' INT TERM HUP
stty -icanon -echo min 1
printf '\033[?1049h\033[?25l'
while :; do
    count=$(awk 'END { print NR }' "$file")
    [ "$selected" -gt "$count" ] && selected=$count
    [ "$selected" -lt 1 ] && selected=1
    draw
    message=
    case $(dd bs=1 count=1 2> /dev/null) in
        j) selected=$((selected + 1)) ;;
        k) selected=$((selected - 1)) ;;
        x) change '$0 = (/^x / ? "-" : "x") substr($0, 2)' ;;
        a) add ;;
        d) change next && message=Deleted. ;;
        q) exit 0 ;;
    esac
done
