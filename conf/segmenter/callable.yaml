# An external tool: function(line, **arguments), or with a method,
# function(**arguments).method(line, **method_arguments).
defaults:
  - shared/rules@_here_
  - _self_

_target_: segmenters.External
name: callable

# The dotted path of a function or class, such as rjieba.cut.
function: ???
# Keyword arguments, such as {hmm: false}.
arguments: null
method: null
method_arguments: null
# The package to install, for the error message if the import fails.
package: null

# false: the tool receives the text unchanged, and no rule changes its words.
normalize: false
# true: the tool receives traditional characters as simplified ones.
simplify_input: false
# true: the tool may alter characters. An altered word is incorrect, unless only its width changed.
align: false
