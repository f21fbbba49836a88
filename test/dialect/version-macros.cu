#if __CUDACC_VER_MAJOR__ < 11
#error old
#endif
