/* The tests of the filter and of annotations. */
#ifndef RSINST_USER_TEST_H
#define RSINST_USER_TEST_H

/* Needs RSINST_FILTER to name test.filter. */
void test_filter_and_annotations(void);

#endif
