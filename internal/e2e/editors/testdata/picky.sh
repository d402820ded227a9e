# An agent that answers a change of mode by staying as it is, and offering another.
answer() { read -r line; id=${line#*'"id":'}; echo '{"id":'"${id%%,*}"',"result":{'"$1"'}}'; }
modes() { echo '"configOptions":[{"id":"mode","currentValue":"ask","options":[{"value":"ask"},{"value":"'"$1"'"}]}]'; }
answer '"protocolVersion":1'
answer '"sessionId":"s",'"$(modes auto)"
answer "$(modes edits)"
read -r line
