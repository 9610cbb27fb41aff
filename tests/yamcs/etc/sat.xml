<?xml version="1.0" encoding="UTF-8"?>
<!-- A simulated spacecraft. Each packet starts with its date in milliseconds, a count and its kind. -->
<SpaceSystem name="Sat" xmlns="http://www.omg.org/spec/XTCE/20180204">
  <TelemetryMetaData>
    <ParameterTypeSet>
      <IntegerParameterType name="U8" signed="false"><IntegerDataEncoding sizeInBits="8"/></IntegerParameterType>
      <IntegerParameterType name="U32" signed="false"><IntegerDataEncoding sizeInBits="32"/></IntegerParameterType>
      <IntegerParameterType name="U64" signed="false" sizeInBits="64"><IntegerDataEncoding sizeInBits="64"/></IntegerParameterType>
      <FloatParameterType name="Millivolts" sizeInBits="64">
        <UnitSet><Unit>mV</Unit></UnitSet>
        <IntegerDataEncoding sizeInBits="8">
          <DefaultCalibrator>
            <PolynomialCalibrator><Term coefficient="50" exponent="1"/></PolynomialCalibrator>
          </DefaultCalibrator>
        </IntegerDataEncoding>
        <ValidRange minInclusive="0" maxInclusive="12000"/>
      </FloatParameterType>
      <FloatParameterType name="F32"><FloatDataEncoding sizeInBits="32"/></FloatParameterType>
      <BooleanParameterType name="Flag"><IntegerDataEncoding sizeInBits="8"/></BooleanParameterType>
      <EnumeratedParameterType name="Modes">
        <IntegerDataEncoding sizeInBits="8"/>
        <EnumerationList>
          <Enumeration value="0" label="Safe mode"/>
          <Enumeration value="1" label="SCIENCE"/>
          <Enumeration value="7" label="SPARE"/>
        </EnumerationList>
      </EnumeratedParameterType>
      <AggregateParameterType name="Panel">
        <MemberList><Member name="volts" typeRef="Millivolts"/><Member name="deployed" typeRef="Flag"/></MemberList>
      </AggregateParameterType>
      <ArrayParameterType name="Pair" arrayTypeRef="U8">
        <DimensionList>
          <Dimension>
            <StartingIndex><FixedValue>0</FixedValue></StartingIndex>
            <EndingIndex><FixedValue>1</FixedValue></EndingIndex>
          </Dimension>
        </DimensionList>
      </ArrayParameterType>
    </ParameterTypeSet>
    <ParameterSet>
      <!-- @SPARES@ -->
      <Parameter name="Date" parameterTypeRef="U64"/>
      <Parameter name="Count" parameterTypeRef="U32"/>
      <Parameter name="Kind" parameterTypeRef="U8"/>
      <Parameter name="Bus" parameterTypeRef="Millivolts"><AliasSet><Alias nameSpace="ops" alias="EPS001"/></AliasSet></Parameter>
      <Parameter name="Mode" parameterTypeRef="Modes"/>
      <Parameter name="Panel" parameterTypeRef="Panel"/>
      <Parameter name="Cells" parameterTypeRef="Pair"/>
      <Parameter name="Spin" parameterTypeRef="F32"/>
      <Parameter name="Beacon" parameterTypeRef="U8"/>
    </ParameterSet>
    <ContainerSet>
      <SequenceContainer name="Packet" abstract="true">
        <EntryList>
          <ParameterRefEntry parameterRef="Date"/>
          <ParameterRefEntry parameterRef="Count"/>
          <ParameterRefEntry parameterRef="Kind"/>
        </EntryList>
      </SequenceContainer>
      <SequenceContainer name="Health">
        <EntryList>
          <ParameterRefEntry parameterRef="Bus"/>
          <ParameterRefEntry parameterRef="Mode"/>
          <ParameterRefEntry parameterRef="Panel"/>
          <ParameterRefEntry parameterRef="Cells"/>
          <ParameterRefEntry parameterRef="Spin"/>
        </EntryList>
        <BaseContainer containerRef="Packet">
          <RestrictionCriteria><Comparison parameterRef="Kind" value="0"/></RestrictionCriteria>
        </BaseContainer>
      </SequenceContainer>
      <SequenceContainer name="Fleeting">
        <DefaultRateInStream basis="perSecond" minimumValue="2"/>
        <EntryList><ParameterRefEntry parameterRef="Beacon"/></EntryList>
        <BaseContainer containerRef="Packet">
          <RestrictionCriteria><Comparison parameterRef="Kind" value="1"/></RestrictionCriteria>
        </BaseContainer>
      </SequenceContainer>
    </ContainerSet>
  </TelemetryMetaData>
  <SpaceSystem name="Camera">
    <TelemetryMetaData>
      <ParameterSet><Parameter name="Count" parameterTypeRef="/Sat/U32"/></ParameterSet>
    </TelemetryMetaData>
  </SpaceSystem>
</SpaceSystem>
