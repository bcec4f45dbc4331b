# SIGHAN 2005: City University of Hong Kong (traditional).
defaults:
  - shared/splits@_here_
  - _self_

_target_: pipelines.Sighan
name: cityu
provider: cityu

# Downloaded once, if $SEGBENCH_DATA has no icwb2-data directory.
url: http://sighan.cs.uchicago.edu/bakeoff2005/data/icwb2-data.zip
sha256: 296c54adf4abc3702eca0cbce70b55fe22a344ea02d33175a4d1183e074072b4
