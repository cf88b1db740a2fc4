# Stands in for git, which takes a file that it cannot read for a changed one.
# The lines before this one set $git, $root and $index, and list the hidden files in $hidden.
asks=
for word; do
    case $word in
    -C | --git-dir*) break ;;
    status | diff | diff-index | diff-files | describe | ls-files) asks=1 && break ;;
    esac
done
if [ "$asks" ] && ours=$("$git" -C "$root" rev-parse --absolute-git-dir 2>/dev/null) &&
    [ "$ours" = "$("$git" rev-parse --absolute-git-dir 2>/dev/null)" ] && cp -p "$ours/index" "$index.$$" 2>/dev/null; then
    export GIT_INDEX_FILE="$index.$$"
    printf '%s\n' "$hidden" | while IFS= read -r path; do
        "$git" -C "$root" -c core.splitIndex=false update-index --assume-unchanged -- "$path" 2>/dev/null
    done
fi
exec "$git" "$@"
