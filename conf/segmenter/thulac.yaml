# THULAC's pretrained model for simplified text. callable.yaml describes the settings.
defaults:
  - callable
  - _self_

name: thulac
package: thulac
function: thulac.thulac
arguments: {seg_only: true}
method: cut
method_arguments: {text: true}
simplify_input: true
