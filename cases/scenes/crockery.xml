<mujoco model="crockery">
  <option timestep="0.002"/>
  <asset>
    <mesh name="bowl" vertex="
        0.04 0 0 0.0346 0.02 0 0.02 0.0346 0 0 0.04 0 -0.02 0.0346 0 -0.0346 0.02 0 -0.04 0 0 -0.0346 -0.02 0 -0.02
        -0.0346 0 -0 -0.04 0 0.02 -0.0346 0 0.0346 -0.02 0 0.07 0 0.025 0.0606 0.035 0.025 0.035 0.0606 0.025 0 0.07
        0.025 -0.035 0.0606 0.025 -0.0606 0.035 0.025 -0.07 0 0.025 -0.0606 -0.035 0.025 -0.035 -0.0606 0.025 -0
        -0.07 0.025 0.035 -0.0606 0.025 0.0606 -0.035 0.025 0.08 0 0.05 0.0693 0.04 0.05 0.04 0.0693 0.05 0 0.08
        0.05 -0.04 0.0693 0.05 -0.0693 0.04 0.05 -0.08 0 0.05 -0.0693 -0.04 0.05 -0.04 -0.0693 0.05 -0 -0.08 0.05
        0.04 -0.0693 0.05 0.0693 -0.04 0.05"/>
    <mesh name="pebble" vertex="
        0.0156 0 0.039 -0.0196 0.0128 0.037 0.003 -0.0241 0.035 0.0241 0.0224 0.033 -0.0436 -0.0055 0.031 0.0407
        -0.0185 0.029 -0.0134 0.0356 0.027 -0.0252 -0.0346 0.025 0.0538 0.014 0.023 -0.0551 0.0162 0.021 0.0261
        -0.0398 0.019 0.0189 0.0432 0.017 -0.0561 -0.0233 0.015 0.0647 -0.0101 0.013 -0.0387 0.0393 0.011 -0.0087
        -0.0483 0.009 0.0527 0.0317 0.007 -0.0694 0.002 0.005 0.0495 -0.0351 0.003 -0.0033 0.0499 0.001 -0.0448
        -0.0384 -0.001 0.0692 0.0067 -0.003 -0.057 0.0283 -0.005 0.0152 -0.048 -0.007 0.0339 0.0423 -0.009 -0.0641
        -0.0147 -0.011 0.0601 -0.0198 -0.013 -0.0251 0.0427 -0.015 -0.0214 -0.0426 -0.017 0.0545 0.0205 -0.019
        -0.0576 0.0108 -0.021 0.031 -0.0344 -0.023 0.0092 0.0385 -0.025 -0.0408 -0.0226 -0.027 0.0481 -0.0028 -0.029
        -0.0301 0.0232 -0.031 0.0002 -0.0283 -0.033 0.0227 0.018 -0.035 -0.0265 -0.0018 -0.037 0.0124 -0.0067 -0.039"/>
    <mesh name="tray" vertex="-.3 -.2 0  .3 -.2 0  .3 .2 0  -.3 .2 0  -.28 -.18 .03  .28 -.18 .03  .28 .18 .03  -.28 .18 .03"/>
    <!-- Its apex is far from its centre of mass, so the box around it is off its frame. -->
    <mesh name="spike" vertex="-.04 -.04 0  .04 -.04 0  .04 .04 0  -.04 .04 0  0 0 .16"/>
  </asset>
  <worldbody>
    <geom name="floor" type="plane" size="2 2 1"/>
    <geom name="tray" type="mesh" mesh="tray"/>
    <geom name="board" type="box" size=".2 .15 .02" pos=".6 0 .02"/>
    <geom name="stool" type="cylinder" size=".15 .04" pos="-.55 0 .04"/>
    <geom name="spike" type="mesh" mesh="spike" pos="0 .5 0"/>
    <body name="bowl" pos="-.15 0 .03"><freejoint/><geom name="bowl" type="mesh" mesh="bowl"/></body>
    <body name="mug" pos="-.15 0 .121"><freejoint/><geom name="mug" type="cylinder" size=".04 .04"/></body>
    <body name="egg" pos=".05 .08 .07" euler="20 30 0"><freejoint/><geom name="egg" type="ellipsoid" size=".04 .03 .025"/></body>
    <body name="pebble" pos=".12 -.06 .08" euler="0 25 10"><freejoint/><geom name="pebble" type="mesh" mesh="pebble"/></body>
    <body name="pin" pos=".6 0 .07" euler="90 0 0"><freejoint/><geom name="pin" type="cylinder" size=".03 .1"/></body>
    <body name="cup" pos="-.55 .02 .081"><freejoint/><geom name="cup" type="mesh" mesh="bowl" margin=".002"/></body>
    <body name="can" pos=".3 .45 .09" euler="25 0 0"><freejoint/><geom name="can" type="cylinder" size=".04 .06"/></body>
    <body name="stone" pos="-.3 -.45 .06" euler="40 0 0"><freejoint/><geom name="stone" type="mesh" mesh="pebble"/></body>
    <body name="lid" pos="0 .5 .175">
      <joint name="lid" type="slide" damping="1"/>
      <geom name="lid" type="ellipsoid" size=".06 .05 .015" pos=".01 0 0"/>
    </body>
    <body name="whisk" pos="0 0 .075">
      <joint name="whisk" damping=".05"/>
      <geom name="whisk" type="capsule" size=".012" fromto="-.05 0 0 .16 0 0"/>
      <geom name="knob" size=".025" pos="-.05 0 0"/>
    </body>
  </worldbody>
  <actuator><motor name="whisk" joint="whisk" ctrlrange="-1 1" gear=".6"/></actuator>
</mujoco>
