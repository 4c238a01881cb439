// planted_array_parameter.c, corrected.
// RUN: --entry start
int start(const unsigned char mac[6]) {
    int sum = 0;
    for (int i = 0; i < 6; i++) sum += mac[i];
    return sum;
}
