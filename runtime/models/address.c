/* `getaddrinfo`. Its result is a block of the heap, so a use after `freeaddrinfo` is found. */
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

struct answer {
    struct addrinfo info;
    struct sockaddr_in6 address;
};

/* It gives one address, where the real one may give a list. */
int MODEL(getaddrinfo)(const char *host, const char *service, const struct addrinfo *hints, struct addrinfo **found) {
    if (host) CHECK_STRING(host);
    if (service) CHECK_STRING(service);
    struct addrinfo wanted = hints ? *hints : (struct addrinfo){0};
    if (__model_fails()) return EAI_SYSTEM;
    __model_imprecise();
    struct answer *answer = calloc(1, sizeof *answer);
    if (!answer) return EAI_MEMORY;
    int family = SELECT((uint8_t)__model_fresh_input(), AF_INET6, AF_INET);
    family = SELECT(wanted.ai_family == AF_UNSPEC, family, wanted.ai_family);
    __model_fill_input(&answer->address, sizeof answer->address);
    answer->address.sin6_family = family;
    answer->info = (struct addrinfo){
        .ai_family = family,
        .ai_socktype = SELECT(wanted.ai_socktype, wanted.ai_socktype, SOCK_STREAM),
        .ai_protocol = wanted.ai_protocol,
        .ai_addrlen = SELECT(family == AF_INET6, sizeof(struct sockaddr_in6), sizeof(struct sockaddr_in)),
        .ai_addr = (struct sockaddr *)&answer->address,
        .ai_canonname = wanted.ai_flags & AI_CANONNAME && host ? strdup(host) : NULL,
    };
    *found = &answer->info;
    return 0;
}

void MODEL(freeaddrinfo)(struct addrinfo *found) {
    if (found) free(found->ai_canonname);
    free(found);
}
