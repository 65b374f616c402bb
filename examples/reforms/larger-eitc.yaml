# A reform of us-federal-2022.
description: Twice the earned income tax credit, and from age 21.
parameters:
  eitc_rate: 0.153
  eitc_maximum: 1120
credits:
  eitc: {when: {age: {at_least: 21}}}
