/* `std::random_device` of both C++ libraries. It opens nothing, and gives input. */
void MODEL(_ZNSt13random_device7_M_initERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE)(void) {}
void MODEL(_ZNSt13random_device7_M_finiEv)(void) {}
unsigned MODEL(_ZNSt13random_device9_M_getvalEv)(void) { return __model_fresh_input(); }
double MODEL(_ZNKSt13random_device13_M_getentropyEv)(void) { return 32; }

void MODEL(_ZNSt3__113random_deviceC1ERKNS_12basic_stringIcNS_11char_traitsIcEENS_9allocatorIcEEEE)(void) {}
void MODEL(_ZNSt3__113random_deviceD1Ev)(void) {}
unsigned MODEL(_ZNSt3__113random_deviceclEv)(void) { return __model_fresh_input(); }
double MODEL(_ZNKSt3__113random_device7entropyEv)(void) { return 32; }
