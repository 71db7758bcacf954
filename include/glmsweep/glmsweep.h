/* The C API, for C99 and later and for other languages. Options and results go by name, so that
 * later releases can add some without changing a type. docs/c-api.md lists the names. */
#ifndef GLMSWEEP_GLMSWEEP_H
#define GLMSWEEP_GLMSWEEP_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(readability-identifier-naming): C has no namespaces */

/* After any but the first, glmsweep_last_error() has the cause. */
typedef enum glmsweep_status {
  GLMSWEEP_OK = 0,
  /* No such GPU, too little memory, or a failed library call. */
  GLMSWEEP_DEVICE_ERROR = 1,
  /* Bad data, options or arguments. */
  GLMSWEEP_INPUT_ERROR = 2,
  /* The progress callback asked to stop. */
  GLMSWEEP_CANCELLED = 3
} glmsweep_status;

typedef enum glmsweep_element {
  GLMSWEEP_FLOAT32 = 4,
  GLMSWEEP_FLOAT64 = 8,
  GLMSWEEP_INT8 = 101,
  GLMSWEEP_UINT8 = 102
} glmsweep_element;

/* As glmsweep::Storage in view.hpp. */
typedef enum glmsweep_storage {
  GLMSWEEP_HOST = 0,
  GLMSWEEP_MAPPED_FILE = 1,
  GLMSWEEP_GPU = 2
} glmsweep_storage;

/* Your array. Entry (i, j) is data[i * row_stride + j * column_stride]. */
typedef struct glmsweep_matrix {
  const void* data;
  /* A glmsweep_element. */
  int64_t element;
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride;
  /* A glmsweep_storage. */
  int64_t storage;
} glmsweep_matrix;

typedef enum glmsweep_layout { GLMSWEEP_CSR = 1, GLMSWEEP_CSC = 2 } glmsweep_layout;

/* Your sparse matrix, as SciPy's CSR or CSC. In CSR, row i has the entries k from indptr[i] to
 * indptr[i + 1], of which entry k is data[k] in column indices[k]. Both count from 0. */
typedef struct glmsweep_sparse_matrix {
  const void* data;
  const void* indices;
  const void* indptr;
  /* A glmsweep_element, for data. */
  int64_t element;
  /* 4 or 8: the bytes of each signed integer in indices and indptr. */
  int64_t index_bytes;
  /* A glmsweep_layout. */
  int64_t layout;
  int64_t rows;
  int64_t columns;
  /* The length of data and of indices. */
  int64_t entries;
  /* A glmsweep_storage, for all three arrays. */
  int64_t storage;
} glmsweep_sparse_matrix;

/* A call that makes one sets *out, or sets it to NULL if it fails. Freeing NULL does nothing. */
typedef struct glmsweep_dataset glmsweep_dataset;
typedef struct glmsweep_options glmsweep_options;
typedef struct glmsweep_result glmsweep_result;

#pragma GCC visibility push(default)

/* "major.minor.patch" of the linked library. */
const char* glmsweep_version(void);

/* The message of this thread's last call that failed. It lasts until the next one fails. */
const char* glmsweep_last_error(void);

/* x is [rows, features]; y has a column for each target of amounts, one of class labels, or Cox's
 * time and event; weights may be NULL. The arrays are not copied, and must stay unchanged until the
 * dataset is freed. */
glmsweep_status glmsweep_dataset_create(const glmsweep_matrix* x, const glmsweep_matrix* y,
                                        const glmsweep_matrix* weights, glmsweep_dataset** out);
glmsweep_status glmsweep_dataset_create_sparse(const glmsweep_sparse_matrix* x,
                                               const glmsweep_matrix* y,
                                               const glmsweep_matrix* weights,
                                               glmsweep_dataset** out);
void glmsweep_dataset_free(glmsweep_dataset* dataset);

/* Gives the rows an "offset", an "exposure" or "strata": one column, which is not copied either.
 * NULL takes it away again. */
glmsweep_status glmsweep_dataset_set_column(glmsweep_dataset* dataset, const char* name,
                                            const glmsweep_matrix* values);

/* Starts from the defaults. The setters copy their values, and change nothing if they fail. */
glmsweep_status glmsweep_options_create(glmsweep_options** out);
void glmsweep_options_free(glmsweep_options* options);

glmsweep_status glmsweep_options_set_text(glmsweep_options* options, const char* name,
                                          const char* value);
/* Counts and switches (0 or 1) are numbers too, and a number is a list of one. */
glmsweep_status glmsweep_options_set_number(glmsweep_options* options, const char* name,
                                            double value);
glmsweep_status glmsweep_options_set_list(glmsweep_options* options, const char* name,
                                          const double* values, int64_t count);

/* Adds a path to an explicit grid, which takes the place of "l1_ratio" and "lambdas". A degree or a
 * count of 0 stands for the option "degree", an automatic list or the option "penalty_factors". */
glmsweep_status glmsweep_options_add_path(glmsweep_options* options, double l1_ratio, int degree,
                                          const double* lambdas, int64_t lambda_count,
                                          const double* penalty_factors, int64_t factor_count);

/* Scores each point's fit to all rows on these rows, in place of any other validation. NULL takes
 * them away again. The dataset may be freed at once, but its arrays must outlive the sweep. */
glmsweep_status glmsweep_options_set_validation(glmsweep_options* options,
                                                const glmsweep_dataset* rows);

/* A cudaStream_t on which the sweep queues its work, or NULL for one of its own. */
glmsweep_status glmsweep_options_set_stream(glmsweep_options* options, void* stream);

/* Called often, on the sweep's own thread. To cancel the sweep, return anything but 0. */
typedef int (*glmsweep_progress)(int64_t models_done, int64_t models, void* context);
glmsweep_status glmsweep_options_set_progress(glmsweep_options* options, glmsweep_progress callback,
                                              void* context);

/* Fits the grid and chooses a point. `options` may be NULL. A model that does not converge is no
 * failure: see "model_converged". The result needs neither of the other handles. */
glmsweep_status glmsweep_sweep(const glmsweep_dataset* dataset, const glmsweep_options* options,
                               glmsweep_result** out);
void glmsweep_result_free(glmsweep_result* result);

/* Writes the chosen model to a folder, as glmsweep::Model::save does. */
glmsweep_status glmsweep_save_model(const glmsweep_result* result, const char* folder);
/* These two make a result that is only a model: it predicts and saves, and has the names that
 * describe a model. The first reads a saved model or a run folder. The second takes any point of a
 * sweep with "keep_path". */
glmsweep_status glmsweep_load_model(const char* folder, glmsweep_result** out);
glmsweep_status glmsweep_model_at(const glmsweep_result* result, int64_t point,
                                  glmsweep_result** out);

/* Arrays and texts are the result's own, and last until it is freed. Arrays are row-major. */
glmsweep_status glmsweep_result_array(const glmsweep_result* result, const char* name,
                                      const double** values, int64_t* count);
glmsweep_status glmsweep_result_number(const glmsweep_result* result, const char* name,
                                       double* value);
glmsweep_status glmsweep_result_text(const glmsweep_result* result, const char* name,
                                     const char** text);

/* Writes the chosen model's means, probabilities or relative risks for the rows of x:
 * [rows, "outputs"], row-major. `capacity` is the number of doubles at `out`. */
glmsweep_status glmsweep_predict(const glmsweep_result* result, const glmsweep_matrix* x,
                                 double* out, int64_t capacity);
glmsweep_status glmsweep_predict_sparse(const glmsweep_result* result,
                                        const glmsweep_sparse_matrix* x, double* out,
                                        int64_t capacity);

/* The same for a model that was fitted with an offset or an exposure. Pass NULL for one that it was
 * fitted without. */
glmsweep_status glmsweep_predict_with_offset(const glmsweep_result* result,
                                             const glmsweep_matrix* x,
                                             const glmsweep_matrix* offset,
                                             const glmsweep_matrix* exposure, double* out,
                                             int64_t capacity);
glmsweep_status glmsweep_predict_sparse_with_offset(const glmsweep_result* result,
                                                    const glmsweep_sparse_matrix* x,
                                                    const glmsweep_matrix* offset,
                                                    const glmsweep_matrix* exposure, double* out,
                                                    int64_t capacity);

/* NOLINTEND(readability-identifier-naming) */
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
