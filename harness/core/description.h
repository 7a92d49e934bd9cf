// Checks the description that an experiment's author wrote, and fills in its defaults.
#pragma once

#include "core/cells.h"

// Also gives a probe its `case` and `form` axes. The problem names any mistake in the description.
problem complete_experiment(const struct experiment *written, const struct experiment **complete);
// Experiments, figures and macros each need a name of their own in a report.
problem check_names_differ(experiment_list experiments);

// Checks AXIS=VALUES words against the experiment, and rewrites the values in their stored form.
problem plain_selector(const struct experiment *experiment, const char **words);

// Returns the axes that its figures draw as lines.
const char *usual_rivals(const struct experiment *experiment);

// Guesses meanings from the axes' names if the description declares none. Only an import has an
// axis for the device.
void infer_meanings(struct experiment *experiment, bool imported);
// Gives an experiment from a file the built-in one's vitals and portability rows. If it has no
// findings, or is neither an import nor of a later revision, it also takes the built-in findings,
// labels and figures, which may have been corrected since.
void adopt_description(struct experiment *experiment, const struct experiment *built_in);
