# Your licensed copy of Chinese Treebank 6.0.
defaults:
  - shared/splits@_here_
  - _self_

_target_: pipelines.Treebank
name: ctb6

# Any ancestor directory of the chtb_*.seg files. null means $SEGBENCH_DATA/ctb6.
path: null
encoding: utf-8

# The standard split, by file number.
train_files: >-
  81-325, 400-454, 500-554, 590-596, 600-885, 900, 1001-1017, 1019, 1021-1035, 1037-1043,
  1045-1059, 1062-1071, 1073-1078, 1100-1117, 1130-1131, 1133-1140, 1143-1147, 1149-1151,
  2000-2139, 2160-2164, 2181-2279, 2311-2549, 2603-2774, 2820-3079
dev_files: >-
  41-80, 1120-1129, 2140-2159, 2280-2294, 2550-2569, 2775-2799, 3080-3109
test_files: >-
  1-40, 901-931, 1018, 1020, 1036, 1044, 1060-1061, 1072, 1118-1119, 1132, 1141-1142, 1148,
  2165-2180, 2295-2310, 2570-2602, 2800-2819, 3110-3145
