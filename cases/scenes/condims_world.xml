<!-- Five loose bodies, one for each contact dimension and a mesh, and an arm with a tendon: 35 dofs. The step does
     not cover the adhesion of the last geom, so these scenes also show what an uncovered feature costs. -->
<mujoco>
  <asset>
    <mesh name="wedge" vertex="0 0 0  0.2 0 0  0 0.15 0  0.2 0.15 0  0 0 0.1  0 0.15 0.1"/>
  </asset>
  <worldbody>
    <geom type="plane" size="0 0 1" condim="1" friction="0.3 0.01 0.005"/>
    <body pos="0 0 0.12"><freejoint/><geom type="sphere" size="0.08" condim="1"/></body>
    <body pos="0.4 0 0.1" euler="8 12 0"><freejoint/><geom type="box" size="0.1 0.07 0.05" condim="3"/></body>
    <body pos="0.42 0.02 0.26" euler="80 0 30">
      <freejoint/><geom type="capsule" size="0.04 0.06" condim="4" friction="0.6 0.02 0.005"/>
    </body>
    <body pos="0 -0.5 0.14"><freejoint/><geom type="sphere" size="0.1" condim="6" friction="0.8 0.03 0.01"/></body>
    <body pos="-0.6 0.3 0.05" euler="5 -10 20"><freejoint/><geom type="mesh" mesh="wedge" friction="0.1"/></body>
    <body pos="-0.5 -1 0.35">
      <joint name="shoulder" type="ball" damping="0.05"/>
      <geom type="capsule" fromto="0 0 0 0.25 0 0" size="0.03" condim="4"/>
      <body pos="0.25 0 0">
        <joint name="elbow" axis="0 1 0" range="-40 40" frictionloss="0.1"/>
        <geom type="capsule" fromto="0 0 0 0.2 0 0" size="0.025" condim="6"/>
        <body pos="0.2 0 0">
          <joint name="wrist" axis="0 0 1" range="-30 30" armature="0.002"/>
          <geom type="box" pos="0.05 0 0" size="0.05 0.03 0.01"/>
        </body>
      </body>
    </body>
    <body pos="0 0 3"><geom size="0.01" contype="0" conaffinity="0" adhesion="1"/></body>
  </worldbody>
  <tendon>
    <fixed range="-0.4 0.3" frictionloss="0.05"><joint joint="elbow" coef="1"/><joint joint="wrist" coef="-0.7"/></fixed>
  </tendon>
  <actuator>
    <motor joint="elbow" gear="2" ctrlrange="-1 1"/>
    <motor joint="wrist" gear="1" ctrlrange="-1 1"/>
  </actuator>
</mujoco>
