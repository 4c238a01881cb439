// A loop that passes the declared length of an array parameter.
// RUN: --entry start
int start(const unsigned char mac[6]) {
    int sum = 0;
    for (int i = 0; i <= 6; i++) sum += mac[i]; // FINDING: 152
    return sum;
}
