<SpaceSystem name="Sat"><TelemetryMetaData>
<ParameterTypeSet>
<IntegerParameterType name="U5"><IntegerDataEncoding sizeInBits="5"/></IntegerParameterType>
<IntegerParameterType name="U8"><IntegerDataEncoding sizeInBits="8"/></IntegerParameterType>
<IntegerParameterType name="U11"><IntegerDataEncoding sizeInBits="11"/></IntegerParameterType>
<IntegerParameterType name="U16"><IntegerDataEncoding sizeInBits="16"/></IntegerParameterType>
<IntegerParameterType name="I64"><IntegerDataEncoding sizeInBits="64" encoding="twosComplement" byteOrder="leastSignificantByteFirst"/></IntegerParameterType>
<IntegerParameterType name="Bcd" baseType="U16"><IntegerDataEncoding sizeInBits="16" encoding="packedBCD"/></IntegerParameterType>
<AbsoluteTimeParameterType name="Time"><Encoding units="seconds" scale="1" offset="0"><IntegerDataEncoding sizeInBits="32"/></Encoding><ReferenceTime><Epoch>2000-01-01T12:00:00</Epoch></ReferenceTime></AbsoluteTimeParameterType>
<EnumeratedParameterType name="Mode"><IntegerDataEncoding sizeInBits="8"/><EnumerationList><Enumeration value="0" label="OFF"/><Enumeration value="1" maxValue="3" label="LYSING"/></EnumerationList></EnumeratedParameterType>
<BooleanParameterType name="Flag"><IntegerDataEncoding sizeInBits="1"/></BooleanParameterType>
<FloatParameterType name="Current"><UnitSet><Unit>A</Unit></UnitSet><IntegerDataEncoding sizeInBits="16" encoding="signMagnitude">
<DefaultCalibrator><PolynomialCalibrator><Term exponent="0" coefficient="1"/><Term exponent="2" coefficient="0.5"/></PolynomialCalibrator></DefaultCalibrator>
<ContextCalibratorList><ContextCalibrator><ContextMatch><Comparison parameterRef="mode" value="OFF"/></ContextMatch><Calibrator><SplineCalibrator order="1" extrapolate="true"><SplinePoint raw="0" calibrated="1"/><SplinePoint raw="9" calibrated="4"/></SplineCalibrator></Calibrator></ContextCalibrator></ContextCalibratorList>
</IntegerDataEncoding><ValidRange minInclusive="0" maxExclusive="1e9"/></FloatParameterType>
<FloatParameterType name="Voltage"><FloatDataEncoding sizeInBits="32"><DefaultCalibrator><MathOperationCalibrator><ThisParameterOperand/><ValueOperand>2</ValueOperand><Operator>*</Operator><ParameterInstanceRefOperand parameterRef="current"/><Operator>+</Operator></MathOperationCalibrator></DefaultCalibrator></FloatDataEncoding></FloatParameterType>
<FloatParameterType name="Mil"><FloatDataEncoding sizeInBits="32" encoding="MILSTD_1750A"/></FloatParameterType>
<ArrayParameterType name="Cells" arrayTypeRef="U8"><DimensionList><Dimension><StartingIndex><FixedValue>0</FixedValue></StartingIndex><EndingIndex><DynamicValue><ParameterInstanceRef parameterRef="n"/><LinearAdjustment slope="1" intercept="-1"/></DynamicValue></EndingIndex></Dimension></DimensionList></ArrayParameterType>
<AggregateParameterType name="Pair"><MemberList><Member name="a" typeRef="U8"/><Member name="b" typeRef="U8"/></MemberList></AggregateParameterType>
<StringParameterType name="Text"><StringDataEncoding encoding="UTF-8"><Variable maxSizeInBits="64"><TerminationChar>00</TerminationChar></Variable></StringDataEncoding></StringParameterType>
<BinaryParameterType name="Blob"><BinaryDataEncoding><SizeInBits><DynamicValue><ParameterInstanceRef parameterRef="n"/><LinearAdjustment slope="8"/></DynamicValue></SizeInBits></BinaryDataEncoding></BinaryParameterType>
</ParameterTypeSet>
<ParameterSet>
<Parameter name="ID" parameterTypeRef="U5"/><Parameter name="APID" parameterTypeRef="U11"/><Parameter name="SEQ" parameterTypeRef="U16"/><Parameter name="LENGTH" parameterTypeRef="U16"/>
<Parameter name="time" parameterTypeRef="Time"/><Parameter name="mode" parameterTypeRef="Mode"/><Parameter name="current" parameterTypeRef="Current"/>
<Parameter name="voltage" parameterTypeRef="Voltage"><ParameterProperties><ValidityCondition><Comparison parameterRef="armed" value="True"/></ValidityCondition></ParameterProperties></Parameter>
<Parameter name="armed" parameterTypeRef="Flag"/><Parameter name="count" parameterTypeRef="I64"/><Parameter name="n" parameterTypeRef="U8" initialValue="1"/>
<Parameter name="cells" parameterTypeRef="Cells"/><Parameter name="pair" parameterTypeRef="Pair"/><Parameter name="blob" parameterTypeRef="Blob"/><Parameter name="text" parameterTypeRef="Text"/>
<Parameter name="each" parameterTypeRef="U8"/><Parameter name="bcd" parameterTypeRef="Bcd"/><Parameter name="mil" parameterTypeRef="Mil"/>
</ParameterSet>
<ContainerSet>
<SequenceContainer name="Header" abstract="true"><EntryList><ParameterRefEntry parameterRef="ID"/><ParameterRefEntry parameterRef="APID"/><ParameterRefEntry parameterRef="SEQ"/><ParameterRefEntry parameterRef="LENGTH"/><ParameterRefEntry parameterRef="time"/></EntryList></SequenceContainer>
<SequenceContainer name="Health"><EntryList><ParameterRefEntry parameterRef="mode"/><ParameterRefEntry parameterRef="current"/><ParameterRefEntry parameterRef="voltage"/><ParameterRefEntry parameterRef="armed"/>
<ParameterRefEntry parameterRef="count"><LocationInContainerInBits referenceLocation="previousEntry"><FixedValue>7</FixedValue></LocationInContainerInBits></ParameterRefEntry></EntryList>
<BaseContainer containerRef="Header"><RestrictionCriteria><Comparison parameterRef="APID" value="1"/></RestrictionCriteria></BaseContainer></SequenceContainer>
<SequenceContainer name="Part"><EntryList><ParameterRefEntry parameterRef="each"/></EntryList></SequenceContainer>
<SequenceContainer name="Varying"><EntryList><ParameterRefEntry parameterRef="n"/><ArrayParameterRefEntry parameterRef="cells"/><ParameterRefEntry parameterRef="pair"/><ParameterRefEntry parameterRef="blob"/><ParameterRefEntry parameterRef="text"/>
<ContainerRefEntry containerRef="Part"><RepeatEntry><Count><DynamicValue><ParameterInstanceRef parameterRef="n"/></DynamicValue></Count></RepeatEntry></ContainerRefEntry>
<ParameterRefEntry parameterRef="bcd"><IncludeCondition><Comparison parameterRef="n" comparisonOperator="&gt;" value="1"/></IncludeCondition></ParameterRefEntry><ParameterRefEntry parameterRef="mil"/></EntryList>
<BaseContainer containerRef="Header"><RestrictionCriteria><BooleanExpression><ORedConditions><Condition><ParameterInstanceRef parameterRef="APID"/><ComparisonOperator>==</ComparisonOperator><Value>2</Value></Condition><Condition><ParameterInstanceRef parameterRef="APID"/><ComparisonOperator>&gt;</ComparisonOperator><ParameterInstanceRef parameterRef="LENGTH"/></Condition></ORedConditions></BooleanExpression></RestrictionCriteria></BaseContainer></SequenceContainer>
</ContainerSet>
</TelemetryMetaData></SpaceSystem>
