# Your licensed copy of Chinese Treebank 7.0.
_target_: pipelines.corpora.treebank.Treebank
name: ctb7

# Any folder above the chtb_*.seg files. null means $SEGBENCH_DATA/ctb7.
path: null
encoding: utf-8

# The usual split, by file number.
train_files: >-
  81-143, 175-202, 234-270, 429-454, 500-554, 590, 593-596, 600-612, 618-642, 674-885,
  1001-1008, 1021, 1037-1043, 1045-1059, 1062-1071, 1073-1117, 1130-1131, 1133-1140, 1143-1147,
  1149-1151, 2011-2109, 2221-2269, 2331-2509, 2641-2759, 2846-3039, 4000-4029, 4071-4083,
  4088-4089, 4092-4095, 4098-4105, 4116-4117, 4122-4126, 4129-4131, 4140-4157, 4170-4187,
  4190-4195, 4262-4320, 4323-4333, 4338-4399
dev_files: >-
  41-80, 203-233, 301-325, 400-409, 591, 613-617, 643-673, 1022-1035, 1120-1129, 2110-2159,
  2270-2294, 2510-2569, 2760-2799, 3040-3109, 4040-4059, 4084-4085, 4090, 4096, 4106-4108,
  4113-4115, 4121, 4128, 4132, 4135, 4158-4162, 4169, 4189, 4196, 4236-4261, 4322, 4335-4336,
  4407-4411
test_files: >-
  1-40, 144-174, 271-300, 410-428, 592, 900-931, 1009-1020, 1036, 1044, 1060-1061, 1072,
  1118-1119, 1132, 1141-1142, 1148, 2000-2010, 2160-2220, 2295-2330, 2570-2640, 2800-2845,
  3110-3145, 4030-4039, 4060-4070, 4086-4087, 4091, 4097, 4109-4112, 4118-4120, 4127, 4133-4134,
  4136-4139, 4163-4168, 4188, 4197-4235, 4321, 4334, 4337, 4400-4406

# The split to score: test or dev. Choose settings on dev.
split: test
# Unused while the corpus has its own dev split.
dev_fraction: 0.05
# The share of the training set to use. A smaller share lies inside a larger one.
train_fraction: 1.0
# Decides the splits. It is apart from the model's seed, so that all seeds share them.
split_seed: 0
