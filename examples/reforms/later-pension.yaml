# A reform of sweden-pension.
description: People born from 1970 claim at 68. Their earnings stay as they were.
parameters:
  target_age: {values: {1970: 68}}
