# rjieba, the Python binding of jieba's Rust port. callable.yaml describes the settings.
defaults:
  - callable
  - _self_

name: rjieba
package: rjieba
function: rjieba.cut
