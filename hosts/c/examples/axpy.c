/* Compiles a formula, shows what the kernel takes, calls it on a strided array, and reports a mistake. */

#include <stdio.h>

#include "tightloop.h"

static int fail(tl_error *error) {
    fprintf(stderr, "%s\n", tl_error_message(error));
    tl_error_free(error);
    return 1;
}

int main(void) {
    tl_error *error;
    tl_jit *jit = tl_jit_new(0, 0, &error);
    if (!jit) return fail(error);

    const tl_variable variables[] = {{"a", TL_F32, 0}, {"x", TL_F32, 1}, {"y", TL_F32, 1}};
    tl_kernel *kernel = tl_compile_formula(jit, "a * x + y", variables, 3, &error);
    tl_jit_free(jit);
    if (!kernel) return fail(error);

    for (size_t position = 0; position < tl_kernel_parameter_count(kernel); position++) {
        tl_parameter parameter;
        if (tl_kernel_parameter(kernel, position, &parameter, &error) != TL_OK) return fail(error);
        printf("%s has rank %td\n", parameter.name, parameter.rank);
    }

    /* x is the first column of a matrix, and the result replaces y. */
    float a = 2, matrix[3][2] = {{1, 0}, {2, 0}, {3, 0}}, y[3] = {10, 20, 30};
    const size_t three = 3, two = 2;
    const ptrdiff_t down = 2;
    tl_array arrays[] = {
        {.data = &a, .dtype = TL_F32},
        {.data = matrix, .dtype = TL_F32, .rank = 1, .shape = &three, .strides = &down},
        {.data = y, .dtype = TL_F32, .rank = 1, .shape = &three},
        {.data = y, .dtype = TL_F32, .rank = 1, .shape = &three, .is_writable = true},
    };
    if (tl_call(kernel, arrays, 4, &error) != TL_OK) return fail(error);
    printf("%g %g %g\n", y[0], y[1], y[2]);

    arrays[1].shape = &two;
    tl_status status = tl_call(kernel, arrays, 4, &error);
    puts(tl_error_message(error));
    tl_error_free(error);
    tl_kernel_free(kernel);
    return y[0] == 12 && y[1] == 24 && y[2] == 36 && status == TL_BAD_ARGUMENT ? 0 : 1;
}
