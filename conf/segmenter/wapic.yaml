# wapic, a pretrained CRF for simplified text. callable.yaml describes the settings.
defaults:
  - callable
  - _self_

name: wapic
package: wapic
function: wapic.Segmenter
method: segment
simplify_input: true
