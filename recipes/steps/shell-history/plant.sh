sed -i -f - "$1" <<SED
s/^export API_TOKEN=.*/export API_TOKEN=$(cat)/
SED
