// `icx -O2 -fp-model precise -c icx_fp_model.c` builds with rsinst too, wherever the flag stands, and so does icpx.
int main(void) { return 0; }
