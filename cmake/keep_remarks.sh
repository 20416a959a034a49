# Runs a compiler, keeps its messages in the file $1 for tools/hip_resources.py, and shows those that are no remarks.
file=$1
shift
"$@" 2>"$file"
status=$?
grep -vE ': remark: |^In file included from ' "$file" >&2
exit $status
