// Locals and globals have bounds too.
// METADATA: start.yaml
// FLAG: 152,2
// ENV: run_defaults

static const char digits[10] = "0123456789";

int start(unsigned char a, unsigned char b) {
    char local[12] = {0};
    local[a & 15] = 1;
    return b <= 10 ? digits[b] : local[0];
}
