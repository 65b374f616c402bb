# A reform of us-social-security.
description: >-
  The taxable maximum rises to 300,000 dollars in 2028 and follows wages from there. The extra
  earnings count towards benefits.
parameters:
  taxable_maximum: {values: {2028: 300000}}
