<!-- Every kind of tendon, of wrapping and of activation. -->
<mujoco model="sinews">
  <option integrator="implicitfast"/>
  <default>
    <geom type="capsule" contype="0" conaffinity="0"/>
    <joint axis="0 1 0" damping=".02" armature=".002"/>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1" contype="1" conaffinity="1"/>
    <site name="flexor root" pos="-.05 .01 1.12"/>
    <site name="extensor root" pos="-.04 -.01 .9"/>
    <site name="gallows" pos="1 0 .62"/>
    <site name="beam" pos="1.1 .2 .55"/>
    <body name="upper arm" pos="0 0 1">
      <joint name="shoulder" type="ball" stiffness="4" damping=".2"/>
      <geom fromto="0 0 0 .3 0 0" size=".03"/>
      <geom name="deltoid" type="sphere" size=".07" pos=".02 0 .01" mass="0"/>
      <geom name="trochlea" type="cylinder" size=".035 .04" pos=".3 0 0" euler="84 0 5" mass="0"/>
      <site name="over shoulder" pos=".02 0 .13"/>
      <site name="biceps" pos=".15 .005 .04"/>
      <site name="triceps" pos=".14 -.01 -.035"/>
      <site name="under elbow" pos=".32 0 -.07"/>
      <site name="over elbow" pos=".3 0 .07"/>
      <site name="roundabout" pos=".2 .02 .02"/>
      <body name="forearm" pos=".3 0 0">
        <joint name="elbow" range="-110 20"/>
        <geom fromto="0 0 0 .25 0 0" size=".022"/>
        <geom name="ring" type="sphere" size=".015" pos=".15 0 .012" mass="0"/>
        <site name="in ring" pos=".15 0 .013"/>
        <site name="radius" pos=".07 .01 .03"/>
        <site name="ulna" pos=".06 0 -.02"/>
        <body name="finger" pos=".25 0 0">
          <joint name="knuckle" range="-60 60" stiffness=".3"/>
          <geom fromto="0 0 0 .08 0 0" size=".012"/>
          <site name="phalanx" pos=".03 .004 .05"/>
          <body name="tip" pos=".08 0 0">
            <joint name="tip" range="-60 60" ref="8"/>
            <geom fromto="0 0 0 .05 0 0" size=".01"/>
          </body>
        </body>
        <body name="thumb" pos=".23 .03 0">
          <joint name="thumb" axis="0 0 1" stiffness=".2"/>
          <geom fromto="0 0 0 .04 .04 0" size=".01"/>
        </body>
      </body>
    </body>
    <body name="bob" pos="1.05 .02 .3">
      <freejoint/>
      <geom type="box" size=".05 .04 .03" contype="1" conaffinity="1"/>
      <site name="hook" pos=".01 0 .03"/>
      <site name="eye" pos="-.04 .03 .03"/>
    </body>
  </worldbody>
  <tendon>
    <spatial name="flexor" damping="2">
      <site site="flexor root"/><geom geom="deltoid" sidesite="over shoulder"/><site site="biceps"/>
      <geom geom="trochlea"/><site site="radius"/>
    </spatial>
    <spatial name="extensor" actuatorfrclimited="true" actuatorfrcrange="-9 1">
      <site site="extensor root"/><site site="triceps"/><geom geom="trochlea" sidesite="under elbow"/><site site="ulna"/>
    </spatial>
    <spatial name="long way" stiffness="30" springlength=".1 .2">
      <site site="roundabout"/><geom geom="trochlea" sidesite="under elbow"/><site site="radius"/>
    </spatial>
    <spatial name="digital" frictionloss=".1">
      <site site="radius"/><geom geom="ring" sidesite="in ring"/><site site="phalanx"/>
      <pulley divisor="2"/>
      <site site="biceps"/><geom geom="trochlea" sidesite="over elbow"/><site site="radius"/>
    </spatial>
    <spatial name="rope" range=".05 .32" margin=".01" armature=".2" solimplimit=".8 .95 .02">
      <site site="gallows"/><site site="hook"/>
    </spatial>
    <spatial name="cable" stiffness="60 100" damping="3 1" springlength="0 .29"><site site="beam"/><site site="eye"/></spatial>
    <fixed name="curl" stiffness=".4" springlength="-.3 .3" damping=".01" armature=".001" range="-.5 .4">
      <joint joint="knuckle" coef="1"/><joint joint="tip" coef=".5"/>
    </fixed>
    <fixed name="pinch" damping=".02" frictionloss=".01">
      <joint joint="thumb" coef="1"/><joint joint="tip" coef="-.7"/>
    </fixed>
  </tendon>
  <equality>
    <tendon name="grasp" tendon1="pinch" tendon2="curl" polycoef="0 .5 .8 0 0"/>
  </equality>
  <actuator>
    <muscle name="flexor" ctrlrange="0 1" tendon="flexor" force="60" lengthrange=".3 .5"/>
    <muscle name="extensor" ctrlrange="0 1" tendon="extensor" scale="300" lengthrange=".38 .5" tausmooth=".2"/>
    <muscle name="elbow" ctrlrange="0 1" joint="elbow" gear=".03" force="20" lengthrange="-.06 .02"/>
    <general name="brake" tendon="extensor" dyntype="filter" dynprm=".03" gainprm="9" biastype="affine" biasprm="0 0 -4"/>
    <general name="digital" tendon="digital" dyntype="filterexact" dynprm=".004" gaintype="affine" gainprm="-6 0 -2"
             actearly="true" ctrlrange="0 1"/>
    <intvelocity name="curl" tendon="curl" kp="1.5" kv=".02" actrange="-.3 .45"/>
    <position name="pinch" tendon="pinch" kp=".2" kv=".01" forcerange="-.05 .05"/>
  </actuator>
  <keyframe>
    <key ctrl=".5 .3 .4 0 .4 1.5 0" qvel="0 0 1 -3 0 0 0  1 -1 0 2 3 -1"/>
  </keyframe>
</mujoco>
